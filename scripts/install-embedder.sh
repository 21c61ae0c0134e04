#!/usr/bin/env bash
# Adds the package of local embeddings to a clone, until the next `npm ci`.
set -euo pipefail
cd "$(dirname "$0")/.."
package=@huggingface/transformers
range=$(node -p "require('./package.json').peerDependencies['$package']")
# npm will not install a project's own optional peer without saving it, so it goes in a folder of its own.
# Its install scripts would only fetch CUDA libraries.
mkdir -p .cache/embedder "node_modules/$(dirname $package)"
npm install --prefix .cache/embedder --ignore-scripts --no-audit --no-fund "$package@$range"
rm -rf "node_modules/$package"
ln -s "../../.cache/embedder/node_modules/$package" "node_modules/$package"
