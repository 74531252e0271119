#!/usr/bin/env bash
# usage: install.sh git|packages|wheel ROOT [FLAG...]
# Installs the working tree's gpuc under ROOT, from a git URL or from its packages, with these flags for `cargo install`.
# Then the sources are deleted, and the command must do each of its jobs in an empty folder.
# A wheel is built into ROOT, with these flags for `maturin build`, and is installed in a new environment elsewhere.
set -euo pipefail
cd "$(dirname "$0")/../.."
way=$1
root=$(realpath -m "$2")
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
sources=$scratch/sources
mkdir "$sources" "$scratch/work"
flags=("$@")
install=(cargo install --force --root "$root" --target-dir "$PWD/target" "$@")

from_git() {
    git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$sources"
    git -C "$sources" init -q
    git -C "$sources" add -A
    git -C "$sources" -c user.name=test -c user.email= commit -q -m Snapshot
    # Cargo takes sources from git for unchanged, and would install what an earlier run built.
    cargo clean --quiet --release --workspace
    "${install[@]}" --locked --git "file://$sources"
    # Cargo keeps a checkout of its own, which could stand in for a file that is not embedded.
    local checkout
    for checkout in "${CARGO_HOME:-$HOME/.cargo}"/git/checkouts/sources-*/"$(git -C "$sources" rev-parse --short=7 HEAD)"*; do
        rm -rf "$checkout"
    done
}

from_packages() {
    local package name patches=()
    cargo package --quiet --workspace --exclude gpuc-tests --no-verify --allow-dirty --exclude-lockfile --target-dir "$scratch"
    for package in "$scratch"/package/*.crate; do
        name=$(basename "$package" | sed 's/-[0-9].*//')
        mkdir "$sources/$name"
        tar -xf "$package" -C "$sources/$name" --strip-components 1
        [ "$name" = gpuc ] || patches+=(--config "patch.crates-io.$name.path='$sources/$name'")
    done
    # With the workspace's flags and its versions of other crates, what is built already serves again.
    cp -r Cargo.lock .cargo "$sources/gpuc"
    cargo "${patches[@]}" metadata --quiet --format-version 1 --manifest-path "$sources/gpuc/Cargo.toml" >/dev/null
    "${install[@]}" --locked "${patches[@]}" --path "$sources/gpuc"
    # These two have no hash in their names, so the workspace's next build would take the packages' for its own.
    rm -f target/debug/deps/lib{cuda,nvrtc}.rlib
}

from_wheel() {
    rm -f "$root"/*.whl
    python3 -m venv "$scratch/environment"
    local pip=("$scratch/environment/bin/pip" --quiet --disable-pip-version-check)
    "${pip[@]}" install --target "$scratch/builder" "$(grep '^maturin' .ci/requirements.txt)"
    "$scratch/builder/bin/maturin" build --out "$root" "${flags[@]}"
    "${pip[@]}" install --no-index "$root"/*.whl
    root=$scratch/environment
}

# The command's output must hold the text.
expect() {
    local text=$1 said
    shift
    said=$("$@" 2>&1) || true
    grep -qF -- "$text" <<<"$said" || { echo "$*: no \`$text\` in: $said" && return 1; }
}

serves_its_page() {
    local address
    coproc server { exec gpuc ide --no-browser 2>&1; }
    address=$(grep -om1 'http://[^ ]*' <&"${server[0]}")
    expect '<html' python3 -c 'import sys, urllib.request as r
print(r.build_opener(r.ProxyHandler({}), r.HTTPCookieProcessor).open(sys.argv[1]).read())' "$address"
    # shellcheck disable=SC2154 # coproc sets it
    kill "$server_PID"
}

"from_$way"
rm -rf "$sources"
cd "$scratch/work"
export PATH=$root/bin:$PATH XDG_CACHE_HOME=$scratch/cache
printf '#include <math.h>\n__global__ void k(float *p) { p[threadIdx.x] = expf(0) + 41; }' >k.cu
echo 'uses Math; procedure K(P: PSingle); kernel; begin P^ := RadToDeg(Pi); end;' >k.pas
expect '.entry' gpuc k.cu -o -
expect 'EXIT' gpuc k.cu --emit sass -o -
expect '= 42' gpuc run k.cu -arch sm_20 f32x1
expect '= 180' gpuc run k.pas --device cpu f32x1
expect 'k.cu:2' gpuc run k.cu --check --block 2 f32x1
expect 'digraph' gpuc k.cu --emit cfg -o -
expect 'CudaDriver' gpuc k.pas --emit pascal -o -
expect 'cuLaunchKernel' gpuc driver-unit -o -
expect 'barrier' gpuc explain divergent-barrier
expect '(0, 0)' gpuc exec -- python3 -c 'from ctypes import *
number = byref(c_int())
print((CDLL("libcuda.so.1").cuInit(0), CDLL("libnvrtc.so.12").nvrtcVersion(number, number)))'
cat >app.cu <<'END'
__global__ void add(int *sum) { atomicAdd(sum, threadIdx.x); }
int main() {
    int *sum;
    cudaMallocManaged(&sum, sizeof *sum);
    add<<<1, 10>>>(sum);
    cudaDeviceSynchronize();
    printf("sum %d\n", *sum);
}
END
gpuc nvcc app.cu -o app
expect 'sum 45' ./app
serves_its_page
echo "installed from $way, and every job works"
