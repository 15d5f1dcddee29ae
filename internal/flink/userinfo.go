package flink

import "strings"

// CutUserInfo splits user:password@ off an address. Flink's Path keeps that part, so every savepoint and checkpoint
// that Flink reports repeats it. A user alone is no credential, as in abfss://container@account, and stays.
func CutUserInfo(address string) (bare, userInfo string) {
	authority := ParseLocation(address).Authority
	userInfo = authority[:strings.LastIndex(authority, "@")+1]
	if !strings.Contains(userInfo, ":") {
		return address, ""
	}
	return strings.Replace(address, "//"+userInfo, "//", 1), userInfo
}

// WithoutUserInfo returns the address without its user and password.
func WithoutUserInfo(address string) string {
	bare, _ := CutUserInfo(address)
	return bare
}

// WithUserInfo gives a path the user and password of the address that it lies under, or else of one in its bucket.
// It reports whether any address is in that bucket. A path that has a password of its own stays as it is.
func WithUserInfo(path string, addresses []string) (whole string, found bool) {
	if _, own := CutUserInfo(path); own != "" {
		return path, true
	}
	bucket, userInfo, closest := ParseLocation(path), "", -1
	for _, address := range addresses {
		bare, candidate := CutUserInfo(address)
		location := ParseLocation(bare)
		if location.Scheme != bucket.Scheme || location.Authority != bucket.Authority || bucket.Authority == "" {
			continue
		}
		closeness := 0
		if strings.HasPrefix(bucket.Path, strings.TrimSuffix(location.Path, "/")) {
			closeness = 1 + len(location.Path)
		}
		if closeness > closest || closeness == closest && closeness == 0 && userInfo == "" {
			userInfo, closest = candidate, closeness
		}
	}
	return strings.Replace(path, "//", "//"+userInfo, 1), closest >= 0
}
