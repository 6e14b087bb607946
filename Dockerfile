# docs/sweeps.md says how to spread a sweep with this image.
FROM --platform=$BUILDPLATFORM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
# .git comes too: it gives the binary the version that `driftsim merge` checks.
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -buildvcs=true -o /driftsim ./cmd/driftsim
RUN go run ./internal/notices /THIRD_PARTY_NOTICES.txt

# The examples, the EC2 catalogue and the time zones are all in the binary.
FROM scratch
COPY --from=build /driftsim /THIRD_PARTY_NOTICES.txt /
USER 65532:65532
ENTRYPOINT ["/driftsim"]
