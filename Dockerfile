FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /stowage
COPY . .
RUN make deb

FROM debian:12-slim
COPY --from=build /stowage/build/stowage_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates /tmp/stowage_*.deb \
    && rm -rf /var/lib/apt/lists/* /tmp/stowage_*.deb
USER 65532
ENTRYPOINT ["stowage"]
