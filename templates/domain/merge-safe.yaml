# Work items, kept by Bearings and safe to edit by hand. Attempts and summaries are event files.
version: "1.0"
created: "{{stamp}}"
last_updated: "{{stamp}}"
{{goal}}
features: []
{{metadata}}
