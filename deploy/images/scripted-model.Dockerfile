# The model endpoint and git server of the demo and the tests, built by deploy/local/images. It is no part of the product.
FROM scratch
ARG BINARIES
COPY git/ /
COPY --chmod=755 ${BINARIES}/scripted-model /scripted-model
ENV PATH=/usr/bin
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/scripted-model"]
