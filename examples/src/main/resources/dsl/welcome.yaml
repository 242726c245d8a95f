- from:
    uri: direct:signUp
    steps:
      - to: mysqlqueue:member.welcome?title=Welcome $simple{body}
- from:
    uri: mysqlqueue:member.welcome
    parameters:
      concurrentConsumers: 4
      arg.queue.x-message-ttl: 1d
    steps:
      - bean:
          ref: mailer
          method: welcome
