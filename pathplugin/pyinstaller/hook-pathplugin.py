from pathlib import Path

from PyInstaller.config import CONF

from pathplugin.pyinstaller import build

datas = [(str(build(Path(CONF["workpath"], "pathplugin"))), "pathplugin/jit/bundled")]
