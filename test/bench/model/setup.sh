#!/usr/bin/env bash
# Installs llama.cpp and a small open model in the folder GOAL_TS_MODEL_DIR, then records the starter suite on it.
# It needs micromamba and 8 GB of disk. Arguments go to measure.ts.
set -euo pipefail
here="$(cd "$(dirname "$0")" && pwd)"
folder="${GOAL_TS_MODEL_DIR:?Name a folder for the server and the model in GOAL_TS_MODEL_DIR.}"

if [ ! -x "$folder/env/bin/llama-server" ]; then
  micromamba create --yes --prefix "$folder/env" --channel conda-forge 'llama.cpp=9222=cpu*' python=3.12 pip
fi
if [ ! -f "$folder/model.gguf" ]; then
  "$folder/env/bin/pip" install gguf huggingface_hub ml_dtypes safetensors
  "$folder/env/bin/python" "$here/to-gguf.py" HuggingFaceTB/SmolLM2-1.7B-Instruct "$folder/f16.gguf"
  "$folder/env/bin/llama-quantize" "$folder/f16.gguf" "$folder/partial.gguf" Q4_K_M
  mv "$folder/partial.gguf" "$folder/model.gguf"
  rm "$folder/f16.gguf"
fi
exec bun "$here/measure.ts" "$@"
