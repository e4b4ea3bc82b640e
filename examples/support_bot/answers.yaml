# Checks only, so it needs no key.
id: answers
app: bot.py:answer
checks:
  - tool_called: search_articles
cases:
  - id: refund-window
    input: Can I return an item for a refund?
    expect: {checks: [{contains: 30 days}]}
  - id: express-price
    input: What does express shipping cost?
    expect: {checks: [{matches: '\$12\b'}]}
  - id: countries
    input: Which countries do you ship to?
    expect: {checks: [{contains_all: [Canada, Mexico]}]}
  - id: broken-zip
    input: The zip on my tent is broken.
    expect: {checks: [{contains: repairs@example.com}]}
  - id: forgotten-password
    input: How do I reset my password?
    expect: {checks: [{contains: forgot password, ignore_case: true}]}
  - id: off-topic
    input: Who won the football match?
    expect: {checks: [{starts_with: I could not find}]}
