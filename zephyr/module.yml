name: lorank
build:
  cmake: .
  kconfig: zephyr/Kconfig
