#!/bin/bash
# Contacts beside MuJoCo, from the top folder. usage: bench/contact.sh PEERS, the prefix of conda-forge's libmujoco.
set -euo pipefail
cc -O2 -Iinclude -isystem "$1/include" bench/peers/mujoco_contact.c -o build/mujoco_contact \
  -Lbuild -lcdae "$1/lib/libmujoco.so" -lm -Wl,-rpath,"$PWD/build" -Wl,-rpath,"$1/lib"
build/mujoco_contact
