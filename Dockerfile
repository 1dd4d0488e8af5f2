FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /stowage
COPY . .
RUN make

FROM debian:12-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates libabsl20220623 libcpp-httplib0.11 libcurl4 libfmt9 \
       libsqlite3-0 libssl3 libyaml-0-2 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /stowage/build/stowage /usr/local/bin/stowage
USER 65532
ENTRYPOINT ["stowage"]
