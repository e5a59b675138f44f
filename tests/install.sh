#!/usr/bin/env bash
# Installs a wheel, and then the committed state by its git URL, each into a clean environment outside the checkout, and
# runs ResNet-18 there beside onnx and onnxruntime. It compiles everything twice, so it is no part of CI.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH

check() {
  python3 -m venv --clear env
  env/bin/pip install --quiet "$1" onnx onnxruntime
  env/bin/python "$root/tests/bench/networks.py" resnet18 resnet18.onnx
  env/bin/pimcycle run resnet18.onnx --arch isaac | grep 'verdict *holds'
  printf 'arch: tiny\nmodels: %s\n' "$root/programs/digits/digits.onnx" >sweep.yaml
  env/bin/python - <<'PYTHON'
import onnx, onnxruntime, pimcycle

result = pimcycle.run(onnx.load("resnet18.onnx"), "isaac")
result.save_html("report.html")
assert result.verdict == "holds" and list(pimcycle.sweep("sweep.yaml")["verdict"]) == ["holds"]
print(pimcycle.__file__, f"{result.throughput_per_s:.0f} inferences/s")
PYTHON
}

python3 -m pip wheel --quiet --no-deps --wheel-dir . "$root"
ls -l pimcycle-*.whl
check pimcycle-*.whl
check "git+file://$root"
