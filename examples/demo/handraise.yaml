# The demo's settings. Add a model or channels here to try them: see docs/reference/settings.md.
channels: []
