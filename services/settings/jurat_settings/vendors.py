"""The providers, in the order that `auto` tries them."""

from dataclasses import dataclass

AUTO, APP, AGENT, MANAGED = "auto", "app", "agent", "managed"


@dataclass(frozen=True)
class Vendor:
    name: str
    variable_prefix: str
    base_url: str
    model: str

    @property
    def key_variable(self) -> str:
        return f"{self.variable_prefix}_API_KEY"

    @property
    def address_variable(self) -> str:
        return f"{self.variable_prefix}_BASE_URL"


VENDORS = {
    vendor.name: vendor
    for vendor in (
        Vendor(MANAGED, "JURAT_MANAGED", "", ""),
        Vendor("anthropic", "ANTHROPIC", "https://api.anthropic.com", "claude-sonnet-4-6"),
        Vendor("openai", "OPENAI", "https://api.openai.com/v1", "gpt-6.1-terra"),
        Vendor("openrouter", "OPENROUTER", "https://openrouter.ai/api/v1", "google/gemini-3.5-flash-lite"),
        Vendor("cohere", "COHERE", "https://api.cohere.ai/compatibility/v1", "command-a-03-2025"),
    )
}
HOSTED = [vendor for vendor in VENDORS.values() if vendor.name != MANAGED]
