- templatedRoute:
    routeTemplateRef: mysqlqueue-from-ecos
    parameters:
      - {name: dataSource, value: shop}
      - {name: workers, value: b2c_queue.send_msg}
- templatedRoute:
    routeTemplateRef: mysqlqueue-to-ecos
    parameters:
      - {name: dataSource, value: shop}
      - {name: queue, value: image_rebuild.run}
