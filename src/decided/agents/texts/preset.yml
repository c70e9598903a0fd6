schema_version: "1.0"
preset:
  id: decided
  name: decided
  version: "1.0.0"
  description: Keeps each question and answer in the decision ledger.
requires:
  speckit_version: ">=0.8.0"
provides:
  templates:
    - {type: command, name: speckit.specify, file: ledger.md, strategy: append}
    - {type: command, name: speckit.clarify, file: ledger.md, strategy: append}
    - {type: command, name: speckit.plan, file: ledger.md, strategy: append}
