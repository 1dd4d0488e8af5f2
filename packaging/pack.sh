#!/usr/bin/env bash
# Packs the static program of BUILD_DIR, with all that is installed beside it, into BUILD_DIR/dist.
#   pack.sh BUILD_DIR
set -euo pipefail
umask 022
build=$(realpath "$1")
program=$build/stowage_static
version=$("$program" --version | cut -d ' ' -f 2)
architecture=$(dpkg --print-architecture)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf "$build/dist"
mkdir "$build/dist"

# The packages whose code or data is in the program.
linked=(libabsl-dev libboost1.81-dev libc6-dev libcli11-dev libcurl4-openssl-dev libfmt-dev libgoogle-perftools-dev
  libnghttp2-dev libprotobuf-dev libre2-dev libsqlite3-dev libssl-dev libstdc++-12-dev libyaml-dev prometheus-cpp-dev
  tzdata zlib1g-dev)
licences=$stage/licenses
mkdir -p "$licences/common-licenses"
for package in "${linked[@]}"; do
  cp "/usr/share/doc/$package/copyright" "$licences/$(dpkg-query -W -f '${source:Package}' "$package").txt"
done
# Debian's copyright files refer to these in place of quoting them.
cp /usr/share/common-licenses/* "$licences/common-licenses"
# A library that was built from source has the version of that source.
sources=$(dpkg-query -W -f '${source:Package} ${source:Version}\n' "${linked[@]}" |
  cat "$build/static/versions" - | awk '!seen[$1]++' | sort)
cat >"$licences/README.txt" <<END
The program contains parts of these source packages of Debian 12, each under the licence in the file of its name.
The GNU C Library is under the LGPL. To link Stowage with a version of your own, install that and run \`make dist\` in
Stowage's source.

$sources
END

install_tree() {
  local root=$1 prefix=$2
  # Everything is in this component. Naming it spares install_manifest.txt, which root owns after a real installation.
  DESTDIR=$root cmake --install "$build" --prefix "$prefix" --component Unspecified >/dev/null
  install "$program" "$root$prefix/bin/stowage"
  cp -r "$licences" "$root$prefix/share/doc/stowage/"
}

install_tree "$stage" /stowage
# krew refuses an archive that holds a link.
find "$stage/stowage" -type l -delete
tar -czf "$build/dist/stowage-linux-$architecture.tar.gz" --sort=name --owner=0 --group=0 --numeric-owner -C "$stage" stowage

install_tree "$stage/deb" /usr
mkdir "$stage/deb/DEBIAN"
cat >"$stage/deb/DEBIAN/control" <<END
Package: stowage
Version: $version
Architecture: $architecture
Maintainer: $(cmake -N -L "$build" | sed -n 's/^CPACK_PACKAGE_CONTACT:STRING=//p')
Installed-Size: $(du -sk "$stage/deb/usr" | cut -f 1)
Recommends: ca-certificates
Built-Using: $(awk '{printf "%s%s (= %s)", (NR > 1 ? ", " : ""), $1, $2}' <<<"$sources")
Section: admin
Priority: optional
Description: simulator of kube-scheduler, Cluster Autoscaler and Karpenter
 Stowage tells where the pods of a set of manifests would go, how many nodes
 that takes, what they cost, and why. It also works as a kubectl plugin.
END
dpkg-deb --root-owner-group -Zgzip -z6 --build "$stage/deb" "$build/dist" >/dev/null
