# The .deb under real systemd, in a virtual machine with no network. Needs Debian on x86-64.

.PHONY: test-systemd
test-systemd: deb standins
	@scripts/packages.sh vm
	tests/systemd/run.sh $(BUILD) $(BUILD)/packages/muster_$(VERSION)_amd64.deb
