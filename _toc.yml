format: jb-book
root: book/index
parts:
  - caption: The estimator
    numbered: 1
    chapters:
      - file: book/definition
      - file: book/existence
  - caption: Large samples
    numbered: 1
    chapters:
      - file: book/consistency
      - file: book/information
      - file: book/normality
      - file: book/cramer-rao
      - file: book/sufficiency
      - file: book/invariance
  - caption: The fine print
    numbered: 1
    chapters:
      - file: book/regularity
      - file: book/bias
      - file: book/optimality
  - caption: Practice
    numbered: 1
    chapters:
      - file: book/computation
      - file: book/testing
      - file: book/intervals
      - file: book/misspecification
      - file: book/your-model
  - caption: Beyond identically distributed data
    numbered: 1
    chapters:
      - file: book/regression
      - file: book/dependence
      - file: book/survival
      - file: book/nuisance
  - caption: Assignments
    chapters:
      - file: book/assignments/definition
      - file: book/assignments/existence
      - file: book/assignments/consistency
      - file: book/assignments/information
      - file: book/assignments/normality
      - file: book/assignments/cramer-rao
      - file: book/assignments/sufficiency
      - file: book/assignments/invariance
      - file: book/assignments/regularity
      - file: book/assignments/bias
      - file: book/assignments/optimality
      - file: book/assignments/computation
      - file: book/assignments/testing
      - file: book/assignments/intervals
      - file: book/assignments/misspecification
      - file: book/assignments/your-model
      - file: book/assignments/regression
      - file: book/assignments/dependence
      - file: book/assignments/survival
      - file: book/assignments/nuisance
  - caption: Appendices
    chapters:
      - file: book/probability
      - file: book/notation
      - file: book/families
      - file: book/api
      - file: book/bibliography
