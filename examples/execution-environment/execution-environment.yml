# An execution environment for AWX and ansible-runner, in which playbox runs the jobs. Put its wheel beside this file:
#   ansible-builder build --tag playbox-ee
version: 3

images:
  base_image:
    name: python:3.13-slim-trixie

options:
  package_manager_path: /usr/bin/apt-get

dependencies:
  python_interpreter:
    python_path: /usr/local/bin/python3
  ansible_runner:
    package_pip: ansible-runner
  # ansible-builder installs collections with it, and playbox takes from it what their Python modules import.
  ansible_core:
    package_pip: ansible-core>=2.21,<2.22

additional_build_files:
  - src: playbox-*-manylinux_*.whl
    dest: wheels

additional_build_steps:
  prepend_base:
    - >-
      RUN apt-get update
      && apt-get install --yes --no-install-recommends git libnss-wrapper openssh-client rsync
      && rm -rf /var/lib/apt/lists/*
  # Last, since ansible-builder's own steps need ansible-core's commands.
  append_final:
    - >-
      RUN --mount=type=bind,source=_build/wheels,target=/wheels
      python3 -m pip install --no-cache-dir --no-index --find-links /wheels playbox
      && playbox links /usr/local/lib/playbox/bin
    - ENV PATH=/usr/local/lib/playbox/bin:$PATH
