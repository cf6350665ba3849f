"""The `tailstats` command."""
