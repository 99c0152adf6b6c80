format: 1
shared:
  client:
    url:
      required: true
      description: An `http` or `https` address, which may hold `user:password@`, or a `file:///` path on the host.
    headers:
      type: dict
      description: More headers for the request. Only a few harmless ones follow a redirect to another origin.
    unredirected_headers:
      type: list
      elements: str
      default: []
      description: The names of headers to drop at any redirect, even within one origin.
    # Each module gives it an alias of its own.
    url_username:
      description: &username Who to log in as when the server asks, by Basic or Digest authentication.
    url_password:
      aliases: [password]
      secret: true
      description: That user's password.
    force_basic_auth:
      type: bool
      default: false
      description: Send the login at once, without waiting for the server to ask.
    use_netrc:
      type: bool
      default: true
      description: With no other login, take one from `~/.netrc` on the host.
    netrc_file:
      default_from: [environment:NETRC]
      type: path
      description: The file to read instead. It is playbox's own parameter, and defaults to `NETRC` in the task's `environment`.
    use_proxy:
      type: bool
      default: true
      description: Heed `http_proxy`, `https_proxy` and `no_proxy` in the task's environment.
    validate_certs:
      type: bool
      default: true
      description: Check the server's certificate and name.
    client_cert:
      type: path
      description: A PEM file on the host with the certificate to present, and perhaps its key.
    client_key:
      type: path
      description: A PEM file on the host with that certificate's key.
    http_agent:
      default: ansible-httpget
      if_null: as_omitted
      description: The `User-Agent` header.
    decompress:
      type: bool
      default: true
      description: Undo a `gzip` content encoding.
    force:
      type: bool
      default: false
      description: Ask for a fresh copy, even if `dest` is no older than the server's.
    use_gssapi:
      type: bool
      default: false
      description: Must stay false, as playbox does not speak Kerberos.
    ciphers:
      type: list
      unsupported: playbox offers the current TLS 1.2 and 1.3 ciphers, and no others
      description: The TLS ciphers to offer.
modules:
  - name: uri
    aliases: [ansible.builtin.uri]
    summary: Sends an HTTP request from the host.
    description: >-
      No login, cookie, client certificate or custom header follows a redirect to another origin.
      The task is only a change when it writes `dest`.
    include: [client, file_attributes]
    parameters:
      url_username: {aliases: [user], description: *username}
      method:
        default: GET
        description: The request's method.
      body:
        type: raw
        source: parts
        unless: remote_src
        description: What to send. Text goes as it is, and anything else as `body_format` says.
      body_format:
        choices: [raw, json, form-urlencoded, form-multipart]
        default: raw
        description: >-
          How to encode `body`, which sets `Content-Type` too. A part of a multipart form is text, or a mapping with
          `content`, `filename`, `mime_type` and `multipart_encoding`. Without `content`, the file is read.
      src:
        type: path
        source: file
        unless: remote_src
        description: A file on the controller to send as the body.
      remote_src:
        type: bool
        default: false
        description: The files to send are on the host.
      status_code:
        type: list
        elements: int
        default: [200]
        description: The statuses that count as success. With no answer at all, the status is -1.
      return_content:
        type: bool
        default: false
        description: Put the response's body in `content`.
      follow_redirects:
        choices: [safe, all, none, urllib2, "yes", "no"]
        default: safe
        description: >-
          `safe` follows the redirects of GET and HEAD, `urllib2` also those that turn a POST into a GET,
          `all` or `yes` every one, and `none` or `no` none.
      dest:
        type: path
        description: A file to save the body as, or a folder to save it in.
      creates:
        type: path
        description: Send nothing if this exists.
      removes:
        type: path
        description: Send nothing unless this exists.
      timeout:
        type: int
        default: 30
        description: The longest silence from the server, in seconds.
      ca_path:
        type: path
        description: A PEM file on the host with the authorities to trust, in place of the host's own.
      unix_socket:
        type: path
        description: A socket to connect to, in place of the URL's host.
    exclusive: [[body, src]]
    returns:
      status: The response's status. Its headers are keys too, in lower case and with `_` for `-`.
      msg: The status in words.
      url: The address that answered, without any login.
      redirected: Whether that is another than was asked for.
      content: The body, with `return_content`.
      json: The body's value, if its type is JSON.
      cookies: The cookies that were set, by name.
      cookies_string: The same, as a `Cookie` header takes them.
      elapsed: The seconds that it took.
      path: Where the body was saved.
    examples: |
      - ansible.builtin.uri:
          url: http://localhost:8080/health
        register: health
        until: health.status == 200
    needs:
      read: [$url, $creates, $removes, $ca_path, $client_cert, $client_key, $netrc_file, ~/.netrc, /** if $remote_src]
      write: [$dest/**, $unix_socket]
      connect: [$url]
      allow: [redirects, setuid]

  - name: get_url
    aliases: [ansible.builtin.get_url]
    summary: Downloads a file to the host.
    description: >-
      The file never passes through the controller, and is only put in place once it is whole and matches
      `checksum`. If the file that is there matches, the server is not asked. No login, cookie, client certificate or
      custom header follows a redirect to another origin. FTP is refused.
    check_mode: true
    include: [client, file_attributes]
    parameters:
      url_username: {aliases: [username], description: *username}
      dest:
        type: path
        required: true
        description: The file to make, or a folder to put it in under the name that the server or the URL gives.
      checksum:
        default: ""
        description: >-
          `ALGORITHM:DIGEST`, or `ALGORITHM:URL` for a list such as `sha256sum` prints. The algorithm is `md5`,
          `sha1`, `sha224`, `sha256`, `sha384` or `sha512`.
      backup:
        type: bool
        default: false
        description: Keep the file that is replaced, under a name with the date.
      timeout:
        type: int
        default: 10
        description: The longest silence from the server, in seconds.
      tmp_dest:
        type: path
        scratch: true
        description: The folder to download in first, which must exist.
    returns:
      dest: The file's path.
      url: The address, without any login.
      status_code: The response's status.
      msg: The status in words.
      checksum_src: The SHA-1 of what was downloaded.
      checksum_dest: The SHA-1 of the file that was there before.
      md5sum: The MD5 of what was downloaded.
      src: Where the download was held.
      elapsed: The seconds that it took.
      backup_file: Where the old file is kept.
    examples: |
      - ansible.builtin.get_url:
          url: https://example.org/tool-1.2.tar.gz
          checksum: sha256:https://example.org/SHA256SUMS
          dest: /opt/
          mode: "0644"
    needs:
      read: [$url, $checksum, $tmp_dest, $client_cert, $client_key, $netrc_file, ~/.netrc]
      write: [$dest/**]
      connect: [$url, $checksum]
      allow: [redirects, setuid]
