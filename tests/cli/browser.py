"""Headless Chromium, driven by the DevTools protocol over a pair of pipes."""

import base64
import io
import json
import os
import select
import subprocess

import matplotlib.image

FLAGS = [
    "--headless",
    "--no-sandbox",  # needed as root; it opens only the tests' own files
    "--remote-debugging-pipe",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-first-run",
    "--hide-scrollbars",
]
PATIENCE_SECONDS = 120


class Browser:
    """One tab. `problems` and `requests` hold what the open page has logged and asked for."""

    def __init__(self, program, profile):
        # Chromium reads commands from descriptor 3 and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *FLAGS]
        self.process = subprocess.Popen(
            [*command, f"--user-data-dir={profile}", "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.received, self.count, self.session = b"", 0, {}
        self.problems, self.requests, self.loaded = [], [], False
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self):
        try:
            self.process.communicate(timeout=20)  # it leaves when its pipe closes
        finally:
            self.process.kill()

    def _receive(self):
        while b"\0" not in self.received:
            assert select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0], "Chromium is silent"
            chunk = os.read(self.process.stdout.fileno(), 1 << 20)
            assert chunk, "Chromium has left"
            self.received += chunk
        text, self.received = self.received.split(b"\0", 1)
        message = json.loads(text)
        event, details = message.get("method"), message.get("params")
        if event == "Page.loadEventFired":
            self.loaded = True
        elif event == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        elif event == "Runtime.exceptionThrown" or (
            event == "Log.entryAdded" and (details["entry"]["level"] == "error" or "INVALID" in str(details))
        ):
            self.problems.append(details)
        return message

    def call(self, method, **parameters):
        self.count += 1
        message = {"id": self.count, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self._receive()).get("id") != self.count:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def open(self, page, fragment="", size=(1100, 700)):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=size[0],
            height=size[1],
            deviceScaleFactor=1,
            mobile=False,
        )
        for url in ("about:blank", f"{page.as_uri()}#{fragment}"):
            self.requests, self.loaded = [], False
            self.call("Page.navigate", url=url)
            while not self.loaded:
                self._receive()
        self.until("document.body.dataset.status")
        assert self.evaluate("document.body.dataset.status") == "ready", self.problems

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def until(self, condition):
        """Waits for the condition, and then for the page to be drawn."""
        self.evaluate(f"""(async () => {{
            while (!({condition})) await new Promise(requestAnimationFrame);
            for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame);
        }})()""")

    def element(self, selector, expression):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).{expression}")

    def text(self, selector):
        """What a reader sees there: nothing if it is hidden."""
        return self.element(selector, "innerText") if self.element(selector, "checkVisibility()") else ""

    def point(self, selector, across=0.5, down=0.5):
        box = self.element(selector, "getBoundingClientRect().toJSON()")
        return {"x": box["x"] + across * box["width"], "y": box["y"] + down * box["height"]}

    def drag(self, start, end, button="left"):
        held = {"button": button, "buttons": 1 if button == "left" else 2, "clickCount": 1}
        for kind, point in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
            self.call("Input.dispatchMouseEvent", type=kind, **point, **held)
        self.until("true")

    def click(self, selector, across=0.5, down=0.5):
        self.element(selector, "scrollIntoView({block: 'nearest'})")
        self.drag(*[self.point(selector, across, down)] * 2)

    def press(self, key):
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key)
        self.until("true")

    def choose(self, selector, value):
        self.element(selector, f"value = {json.dumps(value)}")
        for event in ("input", "change"):
            self.element(selector, f"dispatchEvent(new Event('{event}'))")
        self.until("true")

    def canvas(self):
        """Its pixels, as rows of RGBA from 0 to 1."""
        png = base64.b64decode(self.element("canvas", "toDataURL()").split(",")[1])
        return matplotlib.image.imread(io.BytesIO(png))
