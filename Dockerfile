FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /src
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/opslore uv sync --locked --no-dev --no-editable --compile-bytecode

FROM python:3.13-slim
RUN useradd --system --create-home --uid 10001 opslore \
    && install -d -o opslore -m 700 /var/lib/opslore /var/cache/opslore
COPY --from=build /opt/opslore /opt/opslore
ENV PATH=/opt/opslore/bin:$PATH \
    OPSLORE_HOME=/var/lib/opslore \
    OPSLORE_CACHE=/var/cache/opslore \
    HF_HOME=/var/cache/opslore/models \
    OPSLORE_LOG_FORMAT=json
USER opslore
VOLUME ["/var/lib/opslore", "/var/cache/opslore"]
EXPOSE 8000
ENTRYPOINT ["opslore"]
CMD ["up", "--host", "0.0.0.0"]
