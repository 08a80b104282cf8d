"""The error that people see."""


class CrowdviewError(Exception):
    """A problem that the user can fix. The message names the file, the cause and what to do."""
