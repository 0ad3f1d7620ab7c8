"""An authenticator app, played by PyOTP."""

import re
import time

import pyotp


class Phone:
    def __init__(self, page):
        self.key = re.search(r"<code>([A-Z2-7]{32})</code>", page)[1]

    def code(self, periods_ahead=0):
        """A code logs in once. The server also takes the next one, so a test need not wait for it."""
        return pyotp.TOTP(self.key).at(int(time.time()) + 30 * periods_ahead)


def recovery_codes(page):
    return re.findall(r"<li><code>(\d+)</code>", page)
