# Builds the wheel in the pinned environment, then installs it in an image without conda.
FROM mambaorg/micromamba:2.3.2 AS build
COPY --chown=$MAMBA_USER:$MAMBA_USER . /tmp/cleave
RUN /tmp/cleave/dev wheel

FROM python:3.12.11-slim-bookworm
RUN --mount=from=build,source=/tmp/cleave/dist,target=/wheel \
    pip install --no-cache-dir pyarrow==27.0.0 /wheel/*.whl
RUN useradd --create-home cleave && install -d -o cleave /data
USER cleave
WORKDIR /data
ENTRYPOINT ["cleave"]
CMD ["--help"]
