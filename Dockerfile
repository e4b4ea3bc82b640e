FROM python:3.11.13-slim-bookworm AS build
WORKDIR /src
COPY requirements.lock ./
RUN pip install --no-cache-dir "$(grep '^uv==' requirements.lock)" && uv venv /opt/jurat
COPY pyproject.toml README.md ./
COPY libs libs
COPY services services
# `--build-arg EXTRAS='[local]'` adds local embeddings.
ARG EXTRAS=""
# The lock file also pins the development tools, so here it only constrains what Jurat needs.
RUN uv pip install --no-cache --compile-bytecode --python /opt/jurat/bin/python --constraints requirements.lock ".${EXTRAS}"

FROM python:3.11.13-slim-bookworm
# The image has no bytecode for the standard library, and a read-only container could not cache any.
RUN python -m compileall -q -x '/(tests?|site-packages)/' /usr/local/lib/python3.11 \
    && groupadd --gid 10001 jurat && useradd --uid 10001 --gid 10001 --home-dir /tmp --no-create-home jurat \
    && install -d -o jurat -g jurat /data
COPY --from=build /opt/jurat /opt/jurat
ENV PATH=/opt/jurat/bin:$PATH HOME=/tmp JURAT_HOME=/data/jurat
USER 10001:10001
EXPOSE 7410 7411
CMD ["jurat", "serve", "--host", "0.0.0.0"]
