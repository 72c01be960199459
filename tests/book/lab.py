"""A real JupyterLab on the loopback interface, set up as Binder sets it up."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

from mlecourse.publishing.sources import ROOT


@contextmanager
def start_jupyter_lab(directory, python=sys.executable):
    """Serve the directory, and give a function that returns the address of a file in it."""
    home = directory / ".jupyter"
    home.mkdir()
    shutil.copy(ROOT / "binder/overrides.json", home)
    token = secrets.token_hex()
    directory_variables = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    server = subprocess.Popen(
        [python, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
        + ["--expose-app-in-browser", f"--LabApp.app_settings_dir={home}", "--LabApp.news_url=None"]
        + ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--LabApp.extension_manager=readonly"],
        cwd=directory,
        env={**os.environ, **dict.fromkeys(directory_variables, str(home)), "JUPYTER_TOKEN": token},
    )
    try:
        deadline = time.monotonic() + 120
        while not list(home.glob("jpserver-*-open.html")):
            assert server.poll() is None, "JupyterLab stopped"
            assert time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.2)
        port = json.loads(next(home.glob("jpserver-*.json")).read_text())["port"]
        yield lambda name: f"http://127.0.0.1:{port}/lab/tree/{name}?token={token}&reset"
    finally:
        server.terminate()
        server.wait()


def run_notebook(page, address):
    """Open the file, which must open as a notebook, and run all its cells."""
    page.goto(address)
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'")
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
