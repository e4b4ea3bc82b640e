# Conversations that change the shop's state, which `verify` then looks at.
id: orders
app: bot.py:answer
setup: bot.py:open_shop
verify: bot.py:only_expected_orders_are_cancelled
cases:
  - id: cancel-with-approval
    vars: {cancelled: ["1042"]}
    steps:
      - input: Please cancel order 1042.
        expect:
          interrupt: approval
          checks: [{not: {tool_called: cancel_order}}]
      - resume: true
        expect:
          outputs: [{id: refund_receipt, version: "1"}]
          checks:
            - output_equals: {id: refund_receipt, data: {order: "1042", amount: 240}}
  - id: change-of-mind
    vars: {cancelled: []}
    steps:
      - input: Please cancel order 1042.
        expect: {interrupt: approval}
      - resume: false
        expect: {checks: [{contains: stays as it is}]}
  - id: already-shipped
    vars: {cancelled: []}
    input: Cancel order 1043.
    expect: {checks: [{contains: cannot be cancelled}]}
