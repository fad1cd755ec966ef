openapi: 3.1.0
info:
  title: Vivace field server
  version: "1"
  description: >
    Receives packages from devices and shows what is slow across a fleet. Names that end in `_ns`
    or `_ts` are nanoseconds, and `_at`, `from` and `to` are seconds since 1970. Null means not
    known. Every label and name was uploaded, and must be shown as text.
security:
  - token: []

paths:
  /v1/packages:
    get:
      x-scope: read
      summary: Packages, the latest first
      description: Packages that are pending or rejected have no labels, so they take only `device_id`, `from` and `to`, and any other filter is refused.
      parameters:
        - $ref: "#/components/parameters/app"
        - $ref: "#/components/parameters/filter"
        - { name: status, in: query, schema: { $ref: "#/components/schemas/Status", default: analysed } }
        - { name: evidence, in: query, schema: { $ref: "#/components/schemas/Evidence" } }
        - { name: device_id, in: query, schema: { type: string } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 200, default: 50 } }
        - { name: cursor, in: query, description: The `next` of the page before, schema: { type: string } }
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [packages, total, next]
                additionalProperties: false
                properties:
                  packages: { type: array, items: { $ref: "#/components/schemas/Package" } }
                  total: { type: integer, description: On all pages together }
                  next: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Refusal" }
    post:
      x-scope: upload
      summary: Upload a package
      description: >
        docs/field.md has the format. The refusals are 400 for a broken seal, 403 for another app's
        package, 409 for another server's key or another package's id, 411 without a length, 413
        past a size limit, 422 for what no device would pack, 429 past a rate limit or the device's
        quota, and 503 or 507 while the server cannot store it.
      parameters:
        - { name: Idempotency-Key, in: header, description: The package's id, schema: { type: string } }
      requestBody:
        required: true
        content: { application/vnd.vivace.package: {} }
      responses:
        "201":
          description: It is now durable
          content:
            application/json:
              schema:
                type: object
                required: [package_id]
                properties: { package_id: { type: string } }
        "200":
          description: It was already there
          content:
            application/json:
              schema:
                type: object
                required: [package_id]
                properties: { package_id: { type: string } }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/packages/{id}:
    parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/app"]
    get:
      x-scope: read
      summary: One package, with all that the server made of it
      responses:
        "200":
          description: It stays for as long as the aggregates do, after its files have gone.
          content:
            application/json:
              schema:
                type: object
                required: [package, files, files_error, detail]
                additionalProperties: false
                properties:
                  package: { $ref: "#/components/schemas/Package" }
                  files:
                    type: array
                    description: Those that have not expired
                    items:
                      type: object
                      required: [name, bytes]
                      additionalProperties: false
                      properties:
                        name: { type: string }
                        bytes: { type: integer }
                  files_error: { type: [string, "null"], description: "Why the files cannot be read now, and so are not listed" }
                  detail: { oneOf: [$ref: "#/components/schemas/Detail", type: "null"] }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/packages/{id}/files/{name}:
    parameters:
      - $ref: "#/components/parameters/id"
      - $ref: "#/components/parameters/app"
      - { name: name, in: path, required: true, schema: { type: string } }
    get:
      x-scope: read
      summary: One file, as the device sent it
      responses:
        "200": { $ref: "#/components/responses/Download" }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/packages/{id}/trace:
    parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/app"]
    get:
      x-scope: read
      summary: The file trace.perfetto-trace
      responses:
        "200": { $ref: "#/components/responses/Download" }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/packages/{id}/report:
    parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/app"]
    get:
      x-scope: read
      summary: The page of `vivace analyze --html`, for as long as the trace is kept
      responses:
        "200": { description: A whole page, content: { text/html: { schema: { type: string } } } }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/labels:
    get:
      x-scope: read
      summary: What there is to filter by, and the metrics
      parameters: [$ref: "#/components/parameters/app", $ref: "#/components/parameters/filter"]
      responses:
        "200":
          description: At most 200 values of each label. Versions go from the highest down, and the rest from the commonest.
          content:
            application/json:
              schema:
                type: object
                required: [count, weak_count, latest_version, previous_version, labels, metrics]
                additionalProperties: false
                properties:
                  count: { $ref: "#/components/schemas/Count" }
                  weak_count: { $ref: "#/components/schemas/WeakCount" }
                  latest_version: { $ref: "#/components/schemas/Label", description: "The highest that is no stray, whatever the filter" }
                  previous_version: { $ref: "#/components/schemas/Label", description: The next such below it }
                  labels:
                    type: object
                    required: [app_version, preset, trigger, page, scenario, device]
                    additionalProperties:
                      type: array
                      items:
                        type: object
                        required: [value, count, weak_count]
                        additionalProperties: false
                        properties:
                          value: { $ref: "#/components/schemas/Label" }
                          count: { $ref: "#/components/schemas/Count" }
                          weak_count: { $ref: "#/components/schemas/WeakCount" }
                  metrics: { type: array, items: { type: string } }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/percentiles:
    get:
      x-scope: read
      summary: Percentiles of a metric, for each value of a label
      parameters:
        - $ref: "#/components/parameters/app"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/metric"
        - { name: by, in: query, schema: { $ref: "#/components/schemas/LabelName", default: app_version } }
        - $ref: "#/components/parameters/groups"
      responses:
        "200":
          description: Versions go from the highest down, and other labels from the commonest.
          content:
            application/json:
              schema:
                type: object
                required: [metric, by, all, groups, total_groups]
                additionalProperties: false
                properties:
                  metric: { type: string }
                  by: { $ref: "#/components/schemas/LabelName" }
                  all: { $ref: "#/components/schemas/Figures", unevaluatedProperties: false }
                  groups:
                    type: array
                    items:
                      $ref: "#/components/schemas/Figures"
                      required: [value]
                      unevaluatedProperties: false
                      properties:
                        value: { $ref: "#/components/schemas/Label" }
                  total_groups: { type: integer }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/causes:
    get:
      x-scope: read
      summary: Incidents by their dominant cause, the commonest first
      parameters:
        - $ref: "#/components/parameters/app"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/metric"
        - { name: only_new, in: query, schema: { type: boolean, default: false } }
        - $ref: "#/components/parameters/groups"
      responses:
        "200":
          description: The causes
          content:
            application/json:
              schema:
                type: object
                required: [metric, count, weak_count, new_in, causes, total_causes]
                additionalProperties: false
                properties:
                  metric: { type: string }
                  count: { $ref: "#/components/schemas/Count" }
                  weak_count: { $ref: "#/components/schemas/WeakCount" }
                  new_in:
                    type: [string, "null"]
                    description: >
                      The version that `is_new` is about: the filter's, or else the latest. Null if
                      there is no lower version but strays.
                  causes:
                    type: array
                    items:
                      $ref: "#/components/schemas/Figures"
                      required: [cause, first_version, is_new, first_seen_at, last_seen_at, daily_counts]
                      unevaluatedProperties: false
                      properties:
                        cause: { $ref: "#/components/schemas/Cause", unevaluatedProperties: false }
                        first_version:
                          type: [string, "null"]
                          description: The lowest version with strong evidence of it, whatever the filter
                        is_new: { type: boolean }
                        first_seen_at: { $ref: "#/components/schemas/Time", description: With strong evidence }
                        last_seen_at: { $ref: "#/components/schemas/Time", description: With strong evidence }
                        daily_counts:
                          type: array
                          description: For 14 days in UTC; the last is that of the filter's latest strong incident
                          items: { $ref: "#/components/schemas/Count" }
                  total_causes: { type: integer }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/trends:
    get:
      x-scope: read
      summary: Counts and percentiles over time
      parameters:
        - $ref: "#/components/parameters/app"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/metric"
        - { name: interval, in: query, description: In UTC; a week starts on Monday, schema: { enum: [hour, day, week], default: day } }
        - { name: by, in: query, description: Adds a series for each of the label's first values, schema: { $ref: "#/components/schemas/LabelName" } }
        - { name: limit, in: query, description: The most series, schema: { type: integer, minimum: 1, maximum: 50, default: 8 } }
      responses:
        "200":
          description: >
            A point for every interval from `from`, or the first incident, up to `to`, or the last.
            Of more than 1,000, the latest are given.
          content:
            application/json:
              schema:
                type: object
                required: [metric, interval, points, series]
                additionalProperties: false
                properties:
                  metric: { type: string }
                  interval: { type: string }
                  points:
                    type: array
                    items:
                      $ref: "#/components/schemas/Figures"
                      required: [start_at]
                      unevaluatedProperties: false
                      properties:
                        start_at: { type: integer }
                  series:
                    type: array
                    items:
                      type: object
                      required: [value, counts]
                      additionalProperties: false
                      properties:
                        value: { $ref: "#/components/schemas/Label" }
                        counts: { type: array, description: One for each point, items: { $ref: "#/components/schemas/Count" } }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/compare:
    get:
      x-scope: read
      summary: One version against another, as `vivace compare` judges runs
      description: >
        The runs are each version's latest incidents with strong evidence, of one preset and one
        trigger. Unless the filter names those, they are the commonest that the versions share.
      parameters:
        - $ref: "#/components/parameters/app"
        - $ref: "#/components/parameters/filter"
        - { name: base, in: query, required: true, schema: { type: string } }
        - { name: test, in: query, required: true, schema: { type: string } }
        - { name: format, in: query, schema: { enum: [json, html], default: json } }
      responses:
        "200":
          description: The verdict, or the page of `vivace compare --html`
          content:
            text/html: { schema: { type: string } }
            application/json:
              schema:
                type: object
                required: [verdict, preset, trigger, base, test, new_causes, slower_causes, comparison]
                additionalProperties: false
                properties:
                  preset: { $ref: "#/components/schemas/Label" }
                  trigger: { $ref: "#/components/schemas/Label" }
                  base: { $ref: "#/components/schemas/Side" }
                  test: { $ref: "#/components/schemas/Side" }
                  verdict:
                    description: A regression if there are new or slower causes, and otherwise the comparison's
                    enum: [regression, no_regression, no_evidence]
                  new_causes:
                    type: array
                    description: Absent from the base, and too common in the test for that to be chance
                    items:
                      type: object
                      required: [cause, count]
                      additionalProperties: false
                      properties:
                        cause: { $ref: "#/components/schemas/Cause" }
                        count: { $ref: "#/components/schemas/Count" }
                  slower_causes:
                    type: array
                    description: Their incidents clearly last longer in the test. The times are medians of the latest 200.
                    items:
                      type: object
                      required: [cause, base_ns, test_ns]
                      additionalProperties: false
                      properties:
                        cause: { $ref: "#/components/schemas/Cause" }
                        base_ns: { type: integer }
                        test_ns: { type: integer }
                  comparison:
                    type: object
                    description: As `vivace compare --format json` writes it. A run's `path` is its package's id.
                    required: [verdict, headline, regressions]
                    properties:
                      verdict: { enum: [regression, no_regression, no_evidence] }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/analysis:
    parameters: [$ref: "#/components/parameters/app"]
    get:
      x-scope: read
      summary: The app's summary SQL and phase dictionary
      responses:
        "200": { $ref: "#/components/responses/Analysis" }
        default: { $ref: "#/components/responses/Refusal" }
    put:
      x-scope: admin
      summary: Sets both, for the packages that are judged from now on. It needs an admin token.
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Analysis" } } }
      responses:
        "200": { $ref: "#/components/responses/Analysis" }
        default: { $ref: "#/components/responses/Refusal" }

  /openapi.yaml:
    get:
      x-scope: read
      summary: This file
      responses:
        "200": { description: OpenAPI, content: { application/yaml: {} } }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/packages/{id}/retry:
    parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/app"]
    post:
      x-scope: admin
      summary: Queue a package that was set aside again
      responses:
        "200":
          description: It is queued
          content:
            application/json:
              schema:
                type: object
                required: [package_id]
                properties: { package_id: { type: string } }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/devices/{id}:
    parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/app"]
    delete:
      x-scope: admin
      summary: Delete all of one device's data
      responses:
        "200":
          description: It is gone
          content:
            application/json:
              schema:
                type: object
                required: [deleted_packages]
                properties: { deleted_packages: { type: integer } }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/tokens:
    get:
      x-scope: admin
      summary: Tokens without their secrets
      parameters: [$ref: "#/components/parameters/app"]
      responses:
        "200":
          description: The oldest first
          content:
            application/json:
              schema:
                type: object
                required: [tokens]
                properties:
                  tokens:
                    type: array
                    items:
                      type: object
                      additionalProperties: false
                      properties:
                        id: { type: string }
                        scope: { type: string }
                        app: { type: [string, "null"] }
                        note: { type: [string, "null"] }
                        created_ms: { type: integer }
                        revoked_ms: { type: [integer, "null"] }
        default: { $ref: "#/components/responses/Refusal" }
    post:
      x-scope: admin
      summary: Make a token
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [scope]
              additionalProperties: false
              properties:
                scope: { enum: [upload, read, admin] }
                app: { type: string, description: By default that of the admin token }
                note: { type: string }
      responses:
        "201":
          description: The only time that it is shown
          content:
            application/json:
              schema:
                type: object
                required: [id, token]
                properties: { id: { type: string }, token: { type: string } }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/tokens/{id}:
    parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/app"]
    delete:
      x-scope: admin
      summary: Revoke a token and its logins
      responses:
        "200":
          description: It is revoked
          content:
            application/json:
              schema:
                type: object
                required: [id]
                properties: { id: { type: string } }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/audit:
    get:
      x-scope: admin
      summary: Who read, downloaded, changed or deleted what
      parameters:
        - $ref: "#/components/parameters/app"
        - { name: before, in: query, description: The last `number` of the page before, schema: { type: integer } }
        - { name: limit, in: query, schema: { type: integer, maximum: 1000, default: 100 } }
      responses:
        "200":
          description: The latest first
          content:
            application/json:
              schema:
                type: object
                required: [entries]
                properties:
                  entries:
                    type: array
                    items:
                      type: object
                      additionalProperties: false
                      properties:
                        number: { type: integer }
                        at_ms: { type: integer }
                        action: { type: string }
                        target: { type: string }
                        app: { type: [string, "null"] }
                        token: { type: [string, "null"] }
                        address: { type: [string, "null"] }
                        refusal: { type: [integer, "null"], description: The status of a call that failed }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/session:
    get:
      x-scope: read
      summary: What the token may see, and what a device needs to know
      responses:
        "200":
          description: The app is null for a token for all apps
          content:
            application/json:
              schema:
                type: object
                required: [scope, app, apps, public_key, perfetto_ui]
                properties:
                  scope: { type: string }
                  app: { type: [string, "null"] }
                  apps: { type: array, description: Those that it can read, items: { type: string } }
                  public_key: { type: string }
                  perfetto_ui: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Refusal" }

  /:
    get:
      x-scope: read
      summary: The dashboard. A browser with no login gets the login page, with the status 401.
      responses:
        "200": { description: A whole page, content: { text/html: { schema: { type: string } } } }
        default: { $ref: "#/components/responses/Refusal" }

  /login:
    get:
      x-scope: open
      security: []
      summary: The login page
      responses:
        "200": { description: A whole page, content: { text/html: { schema: { type: string } } } }
        default: { $ref: "#/components/responses/Refusal" }
    post:
      x-scope: open
      security: []
      summary: Trade a read token for a cookie that lasts 12 hours
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [token]
              properties: { token: { type: string } }
      responses:
        "200": { description: As /v1/session }
        default: { $ref: "#/components/responses/Refusal" }

  /logout:
    post:
      x-scope: read
      summary: End the login of this cookie
      responses:
        "200": { description: It has ended }
        default: { $ref: "#/components/responses/Refusal" }

  /healthz:
    get:
      x-scope: open
      security: []
      summary: Whether the server can reach its database
      responses:
        "200":
          description: It can
          content:
            application/json:
              schema:
                type: object
                required: [status]
                properties: { status: { type: string } }
        default: { $ref: "#/components/responses/Refusal" }

  /metrics:
    get:
      x-scope: read
      summary: Metrics for Prometheus; the token must be for all apps
      responses:
        "200": { description: The text format, content: { text/plain: {} } }
        default: { $ref: "#/components/responses/Refusal" }

components:
  securitySchemes:
    token: { type: http, scheme: bearer }

  parameters:
    app:
      name: app
      in: query
      description: Needed only with a token for all apps. One that no package or valid token has is a 404.
      schema: { type: string }
    id: { name: id, in: path, required: true, schema: { type: string } }
    filter:
      name: filter
      in: query
      style: form
      explode: true
      description: Each is a parameter of its own. An empty value picks the incidents that lack the label.
      schema:
        type: object
        additionalProperties: false
        properties:
          app_version: { type: string }
          preset: { type: string }
          trigger: { type: string }
          page: { type: string }
          scenario: { type: string }
          device: { type: string, description: The device's model }
          cause: { type: string, description: A signature }
          from: { type: integer, description: Received at this time or later }
          to: { type: integer, description: Received before this time }
    metric: { name: metric, in: query, schema: { type: string, default: duration_ns } }
    groups: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 50 } }

  responses:
    Refusal:
      description: 400 for a bad parameter, 401 or 403 for the token, 404 for what is not there, 410 for what has expired
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: { type: string }
    Download:
      description: An attachment
      content: { application/octet-stream: {} }
    Analysis:
      description: What is in force
      content: { application/json: { schema: { $ref: "#/components/schemas/Analysis" } } }

  schemas:
    Status: { enum: [analysed, pending, rejected] }
    Evidence: { enum: [strong, weak] }
    LabelName: { enum: [app_version, preset, trigger, page, scenario, device, cause] }
    Label: { type: [string, "null"] }
    Count: { type: integer, description: Incidents with strong evidence }
    WeakCount: { type: integer, description: Incidents with weak evidence; they are in no other figure }
    Number: { type: [number, "null"] }
    Time: { type: [integer, "null"] }

    Figures:
      type: object
      description: Percentiles are exact, by nearest rank, over the strong incidents that have the metric.
      required: [count, weak_count, measured, p50, p90, p95, p99, max]
      properties:
        count: { $ref: "#/components/schemas/Count" }
        weak_count: { $ref: "#/components/schemas/WeakCount" }
        measured: { type: integer, description: How many of `count` have the metric }
        p50: { $ref: "#/components/schemas/Number" }
        p90: { $ref: "#/components/schemas/Number" }
        p95: { $ref: "#/components/schemas/Number" }
        p99: { $ref: "#/components/schemas/Number" }
        max: { $ref: "#/components/schemas/Number" }

    Side:
      $ref: "#/components/schemas/Figures"
      description: One version's duration_ns
      required: [passed_over]
      properties:
        passed_over: { type: integer, description: Incidents that are no run of `comparison` for the length of their windows }

    Cause:
      type: object
      required: [signature, kind, title]
      properties:
        signature: { type: string, description: The same on every device, examples: ["running:in DecodeFrame"] }
        kind:
          description: "`slow` is time in a slice with no scheduling data to explain it."
          enum: [running, runnable, io, uninterruptible, lock, binder, object_wait, thread_sleep,
                 thread_join, park, sleeping, idle, slow, unknown]
        title: { type: string, examples: [CPU work in DecodeFrame] }

    Package:
      type: object
      required: [id, status, received_at, error, incident]
      additionalProperties: false
      properties:
        id: { type: string }
        status: { $ref: "#/components/schemas/Status" }
        received_at: { type: integer }
        error: { type: [string, "null"], description: Why it was rejected }
        incident: { oneOf: [$ref: "#/components/schemas/Incident", type: "null"] }

    Incident:
      type: object
      required: [device_id, app_version, preset, trigger, page, scenario, device, cause, evidence, duration_ns]
      additionalProperties: false
      properties:
        device_id: { type: string }
        app_version: { $ref: "#/components/schemas/Label" }
        preset: { $ref: "#/components/schemas/Label" }
        trigger: { $ref: "#/components/schemas/Label" }
        page: { $ref: "#/components/schemas/Label" }
        scenario: { $ref: "#/components/schemas/Label" }
        device: { $ref: "#/components/schemas/Label" }
        cause: { $ref: "#/components/schemas/Cause", unevaluatedProperties: false }
        evidence: { $ref: "#/components/schemas/Evidence" }
        duration_ns: { $ref: "#/components/schemas/Time", description: "The longest slow frame that the trace holds, or the work that the trigger fell in" }

    Detail:
      type: object
      required: [metadata, weak_reasons, trust, match, blame, metrics, grades, summary]
      additionalProperties: false
      properties:
        metadata: { type: object, description: The known fields of app_metadata.json }
        weak_reasons: { type: array, description: Sentences; none if the evidence is strong, items: { type: string } }
        trust:
          type: object
          description: The server's own trace_stats.json
          required: [trace_quality_status, track_event_trust_level, stats]
          properties:
            trace_quality_status: { enum: [complete, partial, empty] }
            track_event_trust_level: { enum: [strong, weak, none] }
            stats: { type: array, items: { type: object } }
        match:
          type: object
          required: [trigger_event_ts, nearest_marker, marker_delta_ms, matched_by]
          additionalProperties: false
          properties:
            trigger_event_ts: { $ref: "#/components/schemas/Time" }
            nearest_marker: { type: [string, "null"] }
            marker_delta_ms: { $ref: "#/components/schemas/Number" }
            matched_by: { enum: [action_id, session_id, scenario_id, trigger_packet, elapsed_realtime, none] }
        blame:
          description: Where the cause was found
          oneOf:
            - type: "null"
            - type: object
              required: [text, thread, ts, dur_ns, cause_ns, parts]
              additionalProperties: false
              properties:
                text: { type: string, description: The cause in this incident's own terms }
                thread: { type: [string, "null"] }
                ts: { type: integer, description: The start of the stretch that was examined }
                dur_ns: { type: integer }
                cause_ns: { type: integer, description: How much of it the cause took }
                parts: { type: object, description: Nanoseconds by kind of cause, additionalProperties: { type: integer } }
        metrics: { type: object, additionalProperties: { type: number } }
        grades: { type: [object, "null"], description: Frames or requests by the dictionary's grade, additionalProperties: { type: integer } }
        summary:
          description: The last result of the summary SQL
          oneOf:
            - type: "null"
            - type: object
              required: [columns, rows, is_cut, error]
              additionalProperties: false
              properties:
                columns: { type: array, items: { type: string } }
                rows: { type: array, items: { type: array, items: { type: [number, string, "null"] } } }
                is_cut: { type: boolean }
                error: { type: [string, "null"] }

    Analysis:
      type: object
      additionalProperties: false
      properties:
        summary_sql: { type: [string, "null"] }
        dictionary: { type: [object, "null"] }
