"""The subcommands of `pmda`."""
