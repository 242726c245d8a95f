- templatedRoute:
    routeTemplateRef: mysqlqueue-from-rabbitmq
    parameters:
      - name: rabbitQueue
        value: mail.requested
      - name: queue
        value: mail
- templatedRoute:
    routeTemplateRef: mysqlqueue-to-rabbitmq
    parameters:
      - name: queue
        value: mail
      - name: rabbitQueue
        value: mail.ready
