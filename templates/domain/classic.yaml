# Work items and their history, shared by every agent on this plan. Safe to edit by hand.
version: "1.0"
created: "{{stamp}}"
last_updated: "{{stamp}}"
{{goal}}
features: []
log: []
tried: {}
current:
  feature_id: null
  started_at: null
  status: idle
tests:
  total: 0
  passing: 0
  failing: 0
  skipped: 0
  last_run: null
  command: ""
  coverage: null
{{metadata}}
