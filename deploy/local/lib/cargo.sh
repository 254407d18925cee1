# Where cargo puts the binaries of the chosen profile, and what an image needs of them.
# shellcheck shell=bash disable=SC2034

PROFILE=${PROFILE:-release}
OUTPUT=$(cd "$REPO" && readlink -m "${CARGO_TARGET_DIR:-target}")
if [[ $PROFILE == dev ]]; then OUTPUT+=/debug; else OUTPUT+=/$PROFILE; fi

# The Runner must start in any image, and `cargo test` leaves a dynamic binary in the same place.
require_static() {
  [[ -f $1 && $(readelf --program-headers "$1") != *INTERP* ]] || die "$1 is missing or not static; run 'make build'"
}
