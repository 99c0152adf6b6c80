# A controller that runs under any user id, with a read-only root and a writable /tmp.
#   podman build -t playbox .

FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN make build

FROM debian:trixie-slim
# With libnss-wrapper, playbox can give ssh an account for a user id that has none.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git libnss-wrapper openssh-client \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/target/release/playbox /usr/local/bin/
# Ansible is not installed, so its commands' names are free.
RUN playbox links /usr/local/bin
ENV HOME=/tmp
USER 10001:10001
WORKDIR /project
ENTRYPOINT ["playbox"]
CMD ["--help"]
