"""The variables of a process that may reach our own server and nothing else."""

import os

KEY_ID, SECRET = "HEADRACETESTKEYID", "headrace-test-secret"


def inherited():
    """Those of this process that could lead anywhere else, emptied."""
    names = [name for name in os.environ if name.startswith(("AWS_", "HEADRACE_STORE"))]
    return dict.fromkeys([*names, *(name for name in os.environ if name.lower().endswith("_proxy"))], "")


def variables(endpoint, folder):
    return {
        **inherited(),
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_SHARED_CREDENTIALS_FILE": str(folder / "credentials"),
        "AWS_CONFIG_FILE": str(folder / "config"),
        "XDG_CACHE_HOME": str(folder / "cache"),
    }
