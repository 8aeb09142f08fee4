"""Shows a page to Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

# Scripts may run in the frame, so that one which slipped into the report would show.
VIEWER = """<body><iframe width=1000 height=800 srcdoc="{page}" onload="
  const page = this.contentDocument, all = (what) => [...page.querySelectorAll(what)];
  document.body.textContent = JSON.stringify({{
    title: page.title,
    active: all('script, img, link, iframe, [src], [href], [onerror]').length,
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    {more}
    ...Object.fromEntries(all('[id]').map((part) => [part.id, part.innerText])),
  }})"></iframe>"""


def look_at(page, folder, more):
    """What Chromium makes of a report. `more` adds members to that object, in JavaScript."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    assert browser, "this test needs Chromium on PATH"
    viewer = folder / "viewer.html"
    viewer.write_text("<meta charset=utf-8>" + VIEWER.format(page=html.escape(page), more=more))
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    flags += " --disable-background-networking --disable-component-update --dump-dom"
    flags += " --no-sandbox" if os.geteuid() == 0 else ""
    command = [browser, *flags.split(), f"--user-data-dir={folder}/profile", viewer.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", shown, re.S)[1]))
