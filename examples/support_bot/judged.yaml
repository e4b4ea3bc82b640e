# Graded by a judge: set ANTHROPIC_API_KEY, OPENAI_API_KEY or another provider's variable.
id: judged
app: bot.py:answer
evidence: {events: off}
criteria:
  - Every fact in the answer is stated in the context.
  - The answer agrees with the reference.
cases:
  - id: gift-card
    input: Can gift cards be returned?
    reference: No, gift cards cannot be returned.
  - id: warranty
    input: How long is the warranty on backpacks?
    reference: Two years.
  - id: free-shipping
    input: Is standard shipping free?
    reference: It is free for orders over $50.
