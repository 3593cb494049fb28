#!/bin/sh
# Usage: install_torch.sh VENV. Gives that virtual environment a PyTorch, unless it has one.
# PyPI's brings gigabytes of CUDA, which no test uses, so conda-forge's CPU build comes first.
set -eu
venv=$(cd "$1" && pwd -P)
python=$venv/bin/python

if "$python" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("torch"))'; then
  exit
fi
if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
  exec "$python" -m pip install --quiet torch
fi

version=$("$python" -c 'import sysconfig; print(sysconfig.get_python_version())')
"$conda" create --quiet --yes --prefix "$venv/torch" --override-channels --channel conda-forge \
  "python=$version" 'pytorch=*=cpu_generic*'

# Its packages come after the environment's own. It needs a newer C++ runtime than Debian's, and a process
# keeps the first that it loads.
cat > "$venv/lib/python$version/site-packages/torch.pth" <<END
$venv/torch/lib/python$version/site-packages
import ctypes; ctypes.CDLL("$venv/torch/lib/libstdc++.so.6")
END
