# Fares
version: "1.0"
last_updated: 2026-03-23T09:00:00Z
goal:
  original_prompt: Fares
  constraints:
    - No cash
features:
  - id: F001
    name: Price a crossing
    status: passing
    unverified: true
    priority: 2
  - id: F002
    name: Price the café  # tea first
    status: failing
    priority: 1
    domain: backend
    dependencies:
      - F001
    acceptance:
      - Tea has a price.
tried:
  F002:
    - approach: Round up
      result: Guests complained.
      timestamp: 2026-03-23T08:30:00Z
log:
  - timestamp: 2026-03-04T08:00:00Z
    agent: worker
    action: completed_feature
    result: Priced.
    feature_id: F001
tests:
  command: pytest
current:
  feature_id: null
  status: idle
