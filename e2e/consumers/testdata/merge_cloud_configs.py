"""Prints, as JSON, what cloud-init makes of the cloud-configs among the parts on stdin."""

import base64
import json
import sys

from cloudinit import helpers, settings
from cloudinit.handlers.cloud_config import CloudConfigPartHandler

handler = CloudConfigPartHandler(helpers.Paths({}))
for part in json.load(sys.stdin):
    if part["Type"] == "text/cloud-config":
        payload = base64.b64decode(part["Body"]).decode()
        handler.handle_part(
            None, part["Type"], part["Filename"], payload, settings.PER_ALWAYS, part["Headers"]
        )
json.dump(handler.cloud_buf, sys.stdout)
