"""Makes docs/report.png from real runs over shaped links. It needs root: `make report-picture`."""
import base64
import subprocess
import tempfile
from pathlib import Path

import netns
from chromium import Chromium
from harness import BIN, ROOT, Lab

HOSTS, SLOW_HOST = 8, 5
WIDTH, HEIGHT = 860, 1050
SWEEP = "-H 198.18.0.[1-2] all_reduce -b 8 -e 1M -f 2 -w 2 -n 10"


def shape(net, host, rate):
    device = net.interface(host)
    # BBR paces short bursts far below the link's rate.
    for command in ["tc qdisc replace dev %s root tbf rate %s burst 8k latency 50ms"
                    % (device, rate),
                    "ip route replace 198.18.0.0/24 dev %s congctl reno" % device]:
        subprocess.run(net.inside(host) + command.split(), check=True)


def measure(lab, net):
    def muster(words, code=0):
        lab.program(*net.inside(), "env", "PATH=%s" % BIN, "muster", *words.split(),
                    "--key", "key", "--backend", "cpu").expect(code)
    for host in range(HOSTS):
        lab.agent(listen="0.0.0.0", prefix=net.inside(host))
        shape(net, host, "75mbit")
    muster(SWEEP + " --json slower-links.json")
    for host in range(HOSTS):
        shape(net, host, "25mbit" if host == SLOW_HOST else "100mbit")
    muster(SWEEP + " --peak 0.0125 --baseline slower-links.json --html sweep.html")
    muster("check -H 198.18.0.[1-8] --all-pairs --size 512K --tolerance 25 --html check.html",
           code=1)


def photograph(folder):
    frame = "<iframe src=%s.html width=%d height=%d style='border:0;float:left'></iframe>"
    both = folder / "both.html"
    both.write_text("<body style='margin:0;width:%dpx'>" % (2 * WIDTH + 40)
                    + "".join(frame % (name, WIDTH + 20, HEIGHT) for name in ("sweep", "check")))
    browser = Chromium(folder / "profile")
    try:
        clip = {"x": 0, "y": 0, "width": 2 * WIDTH + 40, "height": HEIGHT, "scale": 0.7}
        shot = browser.open(both).call("Page.captureScreenshot", captureBeyondViewport=True,
                                       clip=clip)
    finally:
        browser.close()
    (ROOT / "docs" / "report.png").write_bytes(base64.b64decode(shot["data"]))


def main():
    with tempfile.TemporaryDirectory() as folder:
        lab, net = Lab(Path(folder)), netns.Network(HOSTS)
        try:
            measure(lab, net)
        finally:
            lab.close()
            net.close()
        photograph(Path(folder))


if __name__ == "__main__":
    main()
