"""One thin module per command. Heavy imports go inside the command, to keep --help quick."""
