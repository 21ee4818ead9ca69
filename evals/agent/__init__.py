"""Put mini-swe-agent through a repository's tasks in time order, with and without oldhand.

It runs in its own environment, so it imports nothing of oldhand's.
"""

import os

# Read when litellm and mini-swe-agent are imported. Otherwise one downloads its price list, and
# the other prints a banner on standard output.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("MSWEA_SILENT_STARTUP", "1")
