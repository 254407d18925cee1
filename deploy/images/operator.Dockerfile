# make images REGISTRY=... IMAGES=operator
FROM scratch
ARG BINARIES=target/release
COPY --chmod=755 ${BINARIES}/baton ${BINARIES}/baton-runner /usr/local/bin/
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/baton"]
