"""Prints, as JSON, what cloud-init's parser finds in the userdata on stdin."""

import base64
import json
import sys
from email.message import Message

from cloudinit import handlers, helpers, user_data, util

Part = dict[str, str | dict[str, str]]


class OfflineProcessor(user_data.UserDataProcessor):
    """Notes the URLs of includes instead of fetching them."""

    def __init__(self) -> None:
        super().__init__(helpers.Paths({}))
        self.includes: list[str] = []

    def _do_include(self, content: str, append_msg: Message) -> None:
        for line in content.splitlines():
            url = line.removeprefix("#include-once").removeprefix("#include").strip()
            if url and not url.startswith("#"):
                self.includes.append(url)


def encode(payload: str | bytes) -> str:
    if isinstance(payload, str):
        payload = payload.encode("utf-8", "surrogateescape")
    return base64.b64encode(payload).decode()


def script_on_disk(content_type: str, payload: str | bytes) -> bytes:
    """Returns the file that cloud-init's handler writes for a part, if any."""
    if not isinstance(payload, str):
        return b""
    if content_type == "text/cloud-boothook":
        script = util.dos2unix(payload).removeprefix("#cloud-boothook").lstrip()
    elif content_type.startswith("text/x-shellscript"):
        script = util.dos2unix(payload)
    else:
        return b""
    try:
        return util.encode_text(script)
    except UnicodeEncodeError:
        # cloud-init fails in the same way, and so never runs this part.
        return b""


def add_part(
    parts: list[Part], filename: str, payload: str | bytes, headers: dict[str, str]
) -> None:
    content_type = headers["Content-Type"]
    parts.append(
        {
            "type": content_type,
            "filename": filename,
            "cleanFilename": util.clean_filename(filename),
            "headers": {name: str(value) for name, value in headers.items()},
            "body": encode(payload),
            "script": encode(script_on_disk(content_type, payload)),
        }
    )


def main() -> None:
    processor = OfflineProcessor()
    parts: list[Part] = []
    handlers.walk(processor.process(sys.stdin.buffer.read()), add_part, parts)
    json.dump({"parts": parts, "includes": processor.includes}, sys.stdout)


if __name__ == "__main__":
    main()
