# The first stage has git and a compiler, which installing may need. The second has neither.
FROM node:24-bookworm AS install
WORKDIR /app
# If Handraise comes from a tarball, keep the tarball in this folder.
COPY package.json package-lock.json *.tgz ./
RUN npm ci --omit=dev

FROM node:24-bookworm-slim
ENV NODE_ENV=production PATH=/app/node_modules/.bin:$PATH
WORKDIR /app
COPY --from=install /app/node_modules node_modules
COPY . .
# Handraise keeps its files here, such as the folders in which agents work.
RUN mkdir .handraise && chown node:node .handraise
# The image's `node` user, by number, so that an orchestrator can tell that it is not root.
USER 1000
EXPOSE 8000
HEALTHCHECK --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:8000/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
CMD ["handraise", "serve", "flows", "--host", "0.0.0.0"]
