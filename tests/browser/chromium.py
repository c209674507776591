"""A headless Chromium, driven over its DevTools pipe. It opens no port and resolves no name."""
import base64
import json
import os
import select
import shutil
import subprocess

from harness import PATIENCE

PROGRAM = shutil.which("chromium") or shutil.which("chromium-browser")
PAPERS = {"A4": (8.27, 11.69), "Letter": (8.5, 11)}


class Chromium:
    def __init__(self, profile):
        # It reads commands from descriptor 3 and answers on 4. Its sandbox refuses to run as root.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", PROGRAM, "--headless",
             "--remote-debugging-pipe", "--user-data-dir=%s" % profile, "--disable-gpu",
             "--disable-background-networking", "--disable-component-update", "--no-first-run",
             "--host-resolver-rules=MAP * ~NOTFOUND", "--hide-scrollbars"]
            + (["--no-sandbox"] if os.geteuid() == 0 else []),
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.serial, self.unread, self.events, self.tab = 0, b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.tab = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Network", "Log":
            self.call(domain + ".enable")

    def _receive(self):
        pieces = [self.unread]
        while b"\0" not in pieces[-1]:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "Chromium is silent"
            pieces.append(os.read(self.process.stdout.fileno(), 1 << 16))
            assert pieces[-1], "Chromium ended"
        message, self.unread = b"".join(pieces).split(b"\0", 1)
        self.events.append(json.loads(message.decode()))
        return self.events[-1]

    def call(self, method, **params):
        self.serial += 1
        command = dict(self.tab, id=self.serial, method=method, params=params)
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while True:
            answer = self._receive()
            if answer.get("id") == self.serial:
                assert "result" in answer, answer
                return answer["result"]

    def seen(self, method):
        """The events of that kind since the page was opened."""
        return [event["params"] for event in self.events if event.get("method") == method]

    def resize(self, width, media=""):
        self.call("Emulation.setEmulatedMedia", media=media)
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900,
                  deviceScaleFactor=1, mobile=False)

    def open(self, path):
        self.resize(900)
        self.events = []
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self._receive()
        return self

    def evaluate(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="e.textContent"):
        """The expression's value for each element `e`."""
        return self.evaluate("[...document.querySelectorAll(%s)].map(e => %s)"
                             % (json.dumps(selector), expression))

    def print_to(self, path, paper):
        self.resize(900)
        width, height = PAPERS[paper]
        answer = self.call("Page.printToPDF", paperWidth=width, paperHeight=height)
        path.write_bytes(base64.b64decode(answer["data"]))

    def close(self):
        self.process.stdin.close()
        self.process.wait(PATIENCE)
        self.process.stdout.close()
