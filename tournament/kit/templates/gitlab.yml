check:
  image: python:3.15
  timeout: 20 minutes
  script:
    - pip install course/tournament-*.whl
    - tournament check --report report.xml
  artifacts:
    when: always
    reports:
      junit: report.xml
