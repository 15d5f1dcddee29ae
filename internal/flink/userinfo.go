package flink

import "strings"

// CutUserInfo splits "user:password@" off an address. Flink keeps that part, so it appears in every savepoint and
// checkpoint path that Flink reports. A user without a password, as in abfss://container@account, is not cut.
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

// WithUserInfo adds to a path the user and password of the longest address that it lies under, or else of any address
// in its bucket. It reports whether any address is in that bucket. A path that has a password of its own stays as it
// is.
func WithUserInfo(path string, addresses []string) (whole string, found bool) {
	if _, own := CutUserInfo(path); own != "" {
		return path, true
	}
	bucket := ParseLocation(path)
	userInfo := ""
	closest := -1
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
		// Among addresses that share only the bucket, prefer one that has a password.
		betterInBucket := closeness == 0 && closest == 0 && userInfo == ""
		if closeness > closest || betterInBucket {
			userInfo = candidate
			closest = closeness
		}
	}
	return strings.Replace(path, "//", "//"+userInfo, 1), closest >= 0
}
